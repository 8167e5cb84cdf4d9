"""Results as tables, figures, paragraphs and one self-contained page."""
