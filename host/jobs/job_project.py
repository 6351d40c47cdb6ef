"""The project that a job belongs to."""

from host.base import projects
from host.jobs.offers import worker_of
from host.jobs.records import Job
from memory import Project


def project_of(job: Job) -> Project:
    worker = worker_of(job.agent)
    # A retry may have taken the job to another machine since its project was noted.
    if job.project and (noted := Project(job.project["id"], job.project["name"])).host == worker:
        return noted
    return projects.unidentified(job.cwd, worker) if worker else projects.of(job.cwd)
