"""The tables that coordinate work and are not part of the record: the queue, heartbeats, schedules and the outbox."""
