"""The world that GSM8K and MATH share."""
