"""The jobs that make a timeline, by the name that commands, job files and menus use."""

from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.jobs.broll.job import Broll
from otio_filmgpt.jobs.job import Job
from otio_filmgpt.jobs.multicam.job import Multicam
from otio_filmgpt.jobs.order.job import Order
from otio_filmgpt.jobs.stringouts import Stringouts
from otio_filmgpt.jobs.suggest import Suggest
from otio_filmgpt.jobs.trim.job import Trim

JOBS: dict[str, type[Job]] = {
    job.__name__.lower(): job for job in (Assemble, Trim, Stringouts, Multicam, Suggest, Broll, Order)
}
