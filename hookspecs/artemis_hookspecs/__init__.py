"""The whole contract between ARTEMIS Host and its plugins: hooks, value types, services, errors."""

from artemis_hookspecs import hooks as hooks
from artemis_hookspecs.blocks import *
from artemis_hookspecs.cases import *
from artemis_hookspecs.conformance import *
from artemis_hookspecs.errors import *
from artemis_hookspecs.execution import *
from artemis_hookspecs.exporting import *
from artemis_hookspecs.extending import *
from artemis_hookspecs.farm import *
from artemis_hookspecs.hooks import hookimpl as hookimpl
from artemis_hookspecs.importing import *
from artemis_hookspecs.journal import *
from artemis_hookspecs.manifest import *
from artemis_hookspecs.market import *
from artemis_hookspecs.messages import *
from artemis_hookspecs.models import *
from artemis_hookspecs.packages import *
from artemis_hookspecs.plain import *
from artemis_hookspecs.prompts import *
from artemis_hookspecs.receipts import *
from artemis_hookspecs.recording import *
from artemis_hookspecs.records import *
from artemis_hookspecs.report import *
from artemis_hookspecs.running import *
from artemis_hookspecs.scripts import *
from artemis_hookspecs.services import *
from artemis_hookspecs.web import *
from artemis_hookspecs.workspace import *
