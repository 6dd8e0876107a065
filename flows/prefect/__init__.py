"""The Prefect server, and the stages as Prefect tasks."""
