"""The terminal menu: a front end of the application that draws its rows and sends its requests.

`screen` owns the terminal, `navigation` takes the keys, `pages` say what is listed and what a key
asks for, `requester` sends that, and `drawing` turns it all into lines.
"""
