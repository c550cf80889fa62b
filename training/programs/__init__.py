"""Screens of real programs, labelled through AT-SPI."""
