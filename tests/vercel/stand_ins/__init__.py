"""Loopback stand-ins for the outside services. test_stand_ins.py checks each with its vendor's client."""
