"""The site: settings, accounts, projects, jobs and the command line."""

__version__ = "0.1.0"
