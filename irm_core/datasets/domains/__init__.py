"""What datasets share whose environments are natural domains."""

from irm_core import moved

moved.serve(__name__)
