"""Hand in work as a zip, and grade a folder of what a class handed in."""
