from django.urls import URLPattern

app_name = "autonomy"
urlpatterns: list[URLPattern] = []
