"""Drawn footage as theatres and data sets deliver it: in parts, in DICOM, as frames."""

from itertools import pairwise

from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from tests.footage import write_still, write_video

PATIENT = {
    "PatientName": "Zyxwvut^Quentin",
    "PatientID": "MRN-8675309",
    "PatientBirthDate": "19410302",
    "InstitutionName": "Saint Elsewhere",
}
LOSSLESS = {"crf": "0", "x264-params": "scenecut=0"}


def write_parts(paths, paint, edges_s, **settings):
    """Each file films the stretch between two edges, and its clock starts at 0."""
    return [
        write_video(
            path, lambda t, at=start_s: paint(at + t), duration_s=end_s - start_s, **settings
        )
        for path, (start_s, end_s) in zip(paths, pairwise(edges_s), strict=True)
    ]


def write_dicom(path, video=None, *, syntax=uid.MPEG4HP41, fragments=1, **tags):
    """`video` wrapped with a patient's tags; with no video, a still."""
    dataset = Dataset()
    dataset.update(PATIENT | tags)
    dataset.SOPClassUID = uid.VideoEndoscopicImageStorage
    dataset.SOPInstanceUID = uid.generate_uid(entropy_srcs=[path.name])
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax if video else uid.ExplicitVRLittleEndian
    pixels = encapsulate([video.read_bytes()], fragments, has_bot=False) if video else bytes(64)
    dataset.add_new("PixelData", "OB", pixels)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_frames(folder, paint, numbers, *, fps, name="{:06}.png"):
    """Stills of `paint`, each at its number over `fps`."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        write_still(folder / name.format(number), paint(number / fps))
    return folder
