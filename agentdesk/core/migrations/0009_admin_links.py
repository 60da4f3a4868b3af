import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0008_suspended_tokens")]

    operations = [
        migrations.CreateModel(
            name="AdminLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_invitation", models.BooleanField(default=False, help_text="Nobody had used the account.")),
                ("removes_authenticator", models.BooleanField(default=False)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("used_at", models.DateTimeField(null=True)),
                (
                    "is_vouched_for",
                    models.BooleanField(default=False, help_text="Someone else has checked who holds the account."),
                ),
                (
                    "old_password",
                    models.CharField(blank=True, help_text="A hash, to tell its owner what happened.", max_length=128),
                ),
                ("admin", models.ForeignKey(on_delete=models.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="admin_links", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.RunSQL("SELECT core_watch('core_adminlink')", migrations.RunSQL.noop),
    ]
