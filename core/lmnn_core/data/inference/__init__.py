"""Every guess about a table: its header, orientation, roles and class, and what is suspect in it.

Nothing here opens a file. A guess is told to the user as a notice, with the option that corrects it.
"""
