"""Colored-MNIST, as built by Arjovsky et al. 2019, but tested on the official test images."""

from irm_core.datasets.shifts.bundled import BundledDataset


class ColoredMnist(BundledDataset):
    name = "colored-mnist"
    title = "Colored-MNIST"
    invariant_feature = "the digit's shape"
    spurious_feature = "its colour"
    shortcut_name = "the colour"

    file = "mnist.npz"
    label_of_class = (1, 1, 1, 1, 1, 0, 0, 0, 0, 0)
    label_names = ("5 to 9", "0 to 4")
    training_size = 50_000
