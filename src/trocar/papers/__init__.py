"""The two papers, each whole in one folder. docs/methods/papers.md lists what they leave open."""
