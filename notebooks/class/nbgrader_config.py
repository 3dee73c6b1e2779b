"""What nbgrader needs to know about Go."""

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.CourseDirectory.course_id = "nabla"

# This takes the place of what lies between "// BEGIN SOLUTION" and "// END SOLUTION".
# A function that ends in a panic compiles, whatever it should return.
c.ClearSolutions.code_stub = {"go": '// YOUR CODE HERE\npanic("not written yet")'}
