"""Write `trocar/privacy/flesh_direction.json` from the stock encoder's ImageNet classifier.

    python -m benchmarks.flesh_direction

No picture goes into it. It is the mean of the classifier's rows for wet, organic things, less the
mean for things found on and around people, carried back through the layer before to the features.
"""

import json
from pathlib import Path

import numpy as np
import timm

from trocar.encoder import DEFAULT_ENCODER
from trocar.privacy import second_vote

# ImageNet has no class for a person or for tissue. These are the numbers of its nearest.
ORGANIC = {
    "rays, eels and soft or shelled animals": "5 6 29 107 108 110 111 112 113 114 115 116 117 122 "
    "123 124 126 390",
    "meat, broth, dough and moist fruit": "467 766 925 926 947 952 957 960 961 962 964 990",
}
HUMAN = {
    "worn": "399 400 411 414 433 439 443 445 451 452 457 459 465 474 501 515 518 552 560 568 570 "
    "578 601 608 610 614 617 638 639 652 655 667 678 689 697 715 735 775 785 793 796 808 823 824 "
    "834 836 837 838 841 842 869 887 903 906 981 982 983",
    "held": "401 402 416 422 430 432 447 486 487 513 523 543 546 558 566 585 589 593 602 642 650 "
    "683 699 702 722 747 752 759 776 830 872 875 889 890",
    "rooms and their furniture": "423 424 453 454 498 508 520 526 527 532 534 548 553 559 564 579 "
    "582 598 620 624 648 651 664 681 688 713 742 743 745 760 762 765 782 788 799 819 831 851 860 "
    "865 877 894 905 916 917 921",
}


def main():
    model = timm.create_model(DEFAULT_ENCODER, pretrained=True)
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    organic, human = (
        weights["classifier.weight"][[int(n) for n in " ".join(kinds.values()).split()]].mean(0)
        for kinds in (ORGANIC, HUMAN)
    )
    direction = second_vote.unit((organic - human) @ weights["conv_head.weight"][:, :, 0, 0])
    saved = {
        "from": f"timm's {DEFAULT_ENCODER} (Apache-2.0)",
        "signature": second_vote.signature(weights[second_vote.SIGNATURE_TENSOR]),
        "direction": np.round(direction * 10_000).astype(int).tolist(),
    }
    file = Path(second_vote.__file__).with_name("flesh_direction.json")
    file.write_text(json.dumps(saved) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
