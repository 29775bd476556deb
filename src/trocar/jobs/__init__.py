"""Background work: the job queue, its worker process, and the surveyor's thread."""
