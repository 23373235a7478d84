"""The one way by which a design goes back into a user's files.

A `Draft` holds the files and their edits. A framework draws a draft and proposes values for it, and `engine.WriteBack`
writes the nearest proposal, reads the files again and bounds the error. `result` makes the patches of an export.
"""
