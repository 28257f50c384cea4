"""Records pytest sessions in ARTEMIS Host. These are the types of the `artemis` fixture."""

from pytest_artemis.device import Device, StepFailed
from pytest_artemis.fixture import Artemis

__all__ = ["Artemis", "Device", "StepFailed"]
