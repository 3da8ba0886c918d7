<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:uuid:{{ id }}</id>
  <title>crossver: what changed</title>
  <author><name>crossver</name></author>
  <updated>{{ updated | timestamp }}</updated>
  <link rel="self" href="{{ url_for('exports.feed', _external=live()) }}"/>
  <link href="{{ url_for('pages.changes', _external=live()) }}"/>
  {% for change in changes %}
  <entry>
    <id>urn:uuid:{{ change.events[0].id }}</id>
    <title type="text">{{ change.heading | capitalize }}: {{ [change.reproducer.id, change.label] | select | join(' ') }} on {{ change.targets | listed }}</title>
    <updated>{{ change.confirmed_at | timestamp }}</updated>
    <link href="{{ url_for('pages.reproducer', name=change.reproducer.id, _external=live()) }}"/>
    <summary type="text">{{ change.summary }}{{ change.qualifier }}. Cause: {{ change.why }}.{% for notice, targets in change.notices.items() %} {{ targets | listed }}: {{ notice }}{% endfor %}</summary>
  </entry>
  {% endfor %}
</feed>
