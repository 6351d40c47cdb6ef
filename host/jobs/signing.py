"""Gives each job its receipt, in the transaction that ends it."""

import logging

from host.auth.identity import receipts
from host.auth.identity.keys import Keys
from host.base.errors import AndonError
from host.jobs import records, views
from host.jobs.records import Job
from host.store.sql import Tx

log = logging.getLogger(__name__)


def sign_receipt(keys: Keys, tx: Tx, job: Job) -> None:
    if job.ended_at is None:
        return
    try:
        receipt = receipts.issue(views.public(tx, job), keys.of(job.agent))
    except AndonError as error:  # the verdict matters more than its signature
        log.warning("job %s gets no receipt: %s", job.id, error)
    else:
        records.change(tx, job, receipt=receipt)
