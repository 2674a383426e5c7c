"""The four tables that every source fills and every task trusts."""
