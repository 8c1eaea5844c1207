"""CART, for single trees and for forests. Start reading at builder.py."""
