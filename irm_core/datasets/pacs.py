"""PACS: seven kinds of object, drawn or photographed in four styles."""

from irm_core.datasets.domains.dataset import DomainDataset


class Pacs(DomainDataset):
    name = "pacs"
    title = "PACS"
    invariant_feature = "the object"
    spurious_feature = "the style: photo, art, cartoon or sketch"
    source = (
        "Li et al. 2017. DomainBed's download script fetches it: "
        "https://github.com/facebookresearch/DomainBed"
    )
    layout = "art_painting/dog/pic_001.jpg\ncartoon/dog/pic_001.jpg\nphoto/…\nsketch/…"

    folder_names = ("pacs", "kfold")
    known_domains = ("art_painting", "cartoon")
    official_size = 9_991
