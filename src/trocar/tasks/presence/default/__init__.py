"""The default recipe for presence: a linear head for each label, on pooled features."""
