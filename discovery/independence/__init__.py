"""Tests of conditional independence, behind one cached and counted interface."""
