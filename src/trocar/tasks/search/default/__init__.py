"""The default search recipe. A descriptor has two parts: the action, and the look.

The action is a temporal network's embedding, learnt from labels (`network`, `sampling`). The look
is a linear projection, learnt without them (`projection`). Start at `inference` or `training`.
"""
