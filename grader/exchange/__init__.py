"""The folder through which releases, attempts and feedback travel. It needs no hub."""
