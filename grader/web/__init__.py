"""The staff's web app. `routes.py` lists its pages and forms, and says how to add one."""
