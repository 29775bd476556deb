"""The phases of the public benchmarks, in the order in which they are numbered."""

CHOLEC80_PHASES = (
    "Preparation",
    "CalotTriangleDissection",
    "ClippingCutting",
    "GallbladderDissection",
    "GallbladderPackaging",
    "CleaningCoagulation",
    "GallbladderRetraction",
)
M2CAI_PHASES = ("TrocarPlacement", *CHOLEC80_PHASES)
