"""The former place of ``estimators.specs``."""

from estimators.specs import Families, Spec, by_name, expand_spec, family_name, only_member, usage

__all__ = ["Families", "Spec", "by_name", "expand_spec", "family_name", "only_member", "usage"]
