"""Why a phone's video has a gap. The player translates what comes before any `: `."""

from artemis_hookspecs import N_

TIME_LIMIT = N_("screenrecord was restarted at its time limit")
TURNED = N_("screenrecord was restarted because the screen turned")
DAMAGED = N_("screenrecord was restarted after a damaged frame")
AWAY = N_("the phone could not be reached")
