"""The files of settings that a script loads, and the libraries that merge them."""

from schedlab.pyreader.stubs.configs import files, hydra, instantiate, omegaconf, serializable, yacs

NATIVES = serializable.NATIVES | files.NATIVES | omegaconf.NATIVES | hydra.NATIVES | instantiate.NATIVES | yacs.NATIVES
