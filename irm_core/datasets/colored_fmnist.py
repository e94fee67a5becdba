"""Colored-FMNIST: the grouping of Ahuja et al. 2020, coloured as Colored-MNIST is."""

from irm_core.datasets.shifts.bundled import BundledDataset


class ColoredFmnist(BundledDataset):
    name = "colored-fmnist"
    title = "Colored-FMNIST"
    invariant_feature = "the garment's shape"
    spurious_feature = "its colour"
    shortcut_name = "the colour"

    file = "fashion-mnist.npz"
    label_of_class = (0, 0, 0, 0, 0, 1, 0, 1, -1, 1)  # bags are neither
    label_names = ("clothing", "footwear")
    training_size = 45_000
