"""From right and wrong answers to figures, intervals and a verdict: plain arithmetic."""
