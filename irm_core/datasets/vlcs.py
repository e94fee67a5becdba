"""VLCS: five kinds of object, from four collections of photographs."""

from irm_core.datasets.domains.dataset import DomainDataset


class Vlcs(DomainDataset):
    name = "vlcs"
    title = "VLCS"
    invariant_feature = "the object"
    spurious_feature = "the collection that the photograph is from"
    source = (
        "Fang et al. 2013. DomainBed's download script fetches it: "
        "https://github.com/facebookresearch/DomainBed"
    )
    layout = "Caltech101/bird/image_0001.jpg\nLabelMe/bird/…\nSUN09/…\nVOC2007/…"

    folder_names = ("vlcs",)
    known_domains = ("caltech101", "caltech", "labelme", "sun09")
    official_size = 10_729
