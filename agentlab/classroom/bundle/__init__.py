"""One folder that installs the course with no network. The manual is site/room.md."""
