"""Reads a number from its input."""

numbers = [int(input("number? "))]
print("total", sum(numbers))  # @total
