"""The dialogs ask the user for choices, and tell of the program itself."""
