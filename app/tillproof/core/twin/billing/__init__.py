"""The rules of billing, which routes, previews and test clocks share."""
