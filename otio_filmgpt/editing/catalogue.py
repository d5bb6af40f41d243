"""The jobs that make a timeline, by the name that commands, job files and menus use."""

from otio_filmgpt.editing.assemble import Assemble
from otio_filmgpt.editing.broll import Broll
from otio_filmgpt.editing.job import Job
from otio_filmgpt.editing.multicam import Multicam
from otio_filmgpt.editing.order import Order
from otio_filmgpt.editing.stringouts import Stringouts
from otio_filmgpt.editing.suggest import Suggest
from otio_filmgpt.editing.trim import Trim

JOBS: dict[str, type[Job]] = {
    job.__name__.lower(): job for job in (Assemble, Trim, Stringouts, Multicam, Suggest, Broll, Order)
}
