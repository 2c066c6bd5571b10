"""A budgeted search for the plan that scores best."""

from encexplorer.comparison.search.api import (
    default_settings,
    leak_warnings,
    recommend,
    search_plan,
)
from encexplorer.comparison.search.recommendation import Recommendation

__all__ = ["Recommendation", "default_settings", "leak_warnings", "recommend", "search_plan"]
