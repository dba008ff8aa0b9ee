"""The wiring between files, the database and the analytics: a file a job."""
