"""What must not be seen: views from outside the patient, and all but the scope's own view."""
