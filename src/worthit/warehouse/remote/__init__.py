"""The remote, through which the homes of a team share the files of their archives."""
