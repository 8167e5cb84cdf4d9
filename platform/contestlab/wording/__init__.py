"""Turn values, conditions and evidence into sentences, in the participant's language."""

from contestlab.wording.language import LANGUAGES, Language, language
from contestlab.wording.terms import FeatureTerms, OutcomeTerms, Text
from contestlab.wording.words import Words

__all__ = ["LANGUAGES", "FeatureTerms", "Language", "OutcomeTerms", "Text", "Words", "language"]
