"""The lessons, one at a time."""

import streamlit as st

from irm_core.ui import controls, shell
from irm_core.ui.views.lessons import LESSONS

shell.set_up()
tabs = {name: f"{n} · {lesson.tab}" for n, (name, lesson) in enumerate(LESSONS.items(), start=1)}
lesson = LESSONS[controls.segments("Lesson", "lesson", tabs, label_visibility="collapsed")]
st.title(lesson.title, anchor=False)
lesson.draw()
