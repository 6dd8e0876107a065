"""The built-in patterns, and what you need to add your own."""

from worthit.patterns._defaults import default_registry
from worthit.spec.registry import Registry, call_bounds, has_roles, step_bounds

__all__ = ["Registry", "call_bounds", "default_registry", "has_roles", "step_bounds"]
