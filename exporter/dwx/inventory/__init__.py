"""The live index of one cluster. An event re-derives only what it touches."""

from dwx.inventory.inventory import Derivation, Inventory

__all__ = ["Derivation", "Inventory"]
