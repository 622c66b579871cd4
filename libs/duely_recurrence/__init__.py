"""When a rule fires. Pure: time is an argument, and no cost grows with the distance from a rule's start."""

from duely_recurrence.errors import RecurrenceError
from duely_recurrence.rules import Rule, parse_rule
from duely_recurrence.times import parse_start, parse_time
from duely_recurrence.zones import find_zone

__all__ = ["RecurrenceError", "Rule", "find_zone", "parse_rule", "parse_start", "parse_time"]
